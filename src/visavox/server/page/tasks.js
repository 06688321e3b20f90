// What each capture form asks of the service.
import { inPath } from "./api.js";
import { ask, call, complain } from "./desk.js";
import { refreshDirectory } from "./directory.js";
import { decision, enrolment } from "./result.js";

const query = async (path, { files, signal }) => decision(await call("POST", `${path}?pictures=true`, { form: { files }, signal }));

export const TASKS = {
  identify: {
    title: "Who is this?",
    hint: "Add captures of one person. More kinds give a surer answer.",
    action: "Identify",
    cancelled: "You cancelled it.",
    send: (sent) => query("identify", sent),
  },
  verify: {
    title: "Is this who they say?",
    hint: "Type the name that they give, and add their captures.",
    action: "Verify",
    named: true,
    cancelled: "You cancelled it.",
    send: (sent) => query(`verify/${inPath(sent.name)}`, sent),
  },
  enrol: {
    title: "Enrol a person",
    hint: "Ask for their consent. Then type their name, record a video of them reading the text aloud, alone and in good light, and press Enrol.",
    action: "Enrol",
    named: true,
    enrols: true,
    cancelled: "You cancelled it. The service may still store the captures; sending them again does no harm.",
    send: enrol,
  },
};

async function enrol(sent, force = false) {
  const { name, details, files, signal } = sent;
  let answer;
  try {
    answer = await call("POST", `people/${inPath(name)}`, { form: { files, ...details, force }, signal });
  } catch (error) {
    if (!error.problem?.forceable) throw error;
    return settleDoubt(sent, error);
  }
  refreshDirectory().catch(complain);
  return enrolment(answer, await call("GET", `people/${inPath(answer.person)}`).catch(() => null));
}

async function settleDoubt(sent, error) {
  const { existing } = error.problem;
  const [add, force] = [`Add to ${existing}`, existing ? "Enrol as a new person" : "Enrol anyway"];
  const choice = existing
    ? await ask(`Is this ${existing}?`, `${existing} is enrolled already, and the name ${sent.name} is very like that.`, add, force)
    : await ask(`Is this really ${sent.name}?`, `${error.message}.`, force);
  if (!choice) throw error;
  return choice === force ? enrol(sent, true) : enrol({ ...sent, name: existing });
}
