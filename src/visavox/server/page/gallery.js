// The gallery's settings and models.
import { refreshDirectory } from "./directory.js";
import { byId, capitalised, counted, element, fill, listed, quiet, table } from "./dom.js";

const oneIn = (rate) => `1 in ${counted(Math.round(1 / rate))}`;
const line = (text) => element("p", {}, text);

export async function showGallery() {
  const { verify_rate, identify_rate, required, require_consent, audit_days, modalities } = await refreshDirectory();
  const rows = Object.entries(modalities).map(([modality, { model, calibration, conditions }]) => [
    capitalised(modality),
    model ?? "None yet",
    model && (calibration ?? "None: cannot decide a match"),
    conditions.join(", "),
  ]);
  fill(
    byId("gallery"),
    element("h2", {}, "False-match rate"),
    line(`Verify is set to accept at most ${oneIn(verify_rate)} impostors.`),
    line(`Identify is set to name at most ${oneIn(identify_rate)} strangers, however many people are enrolled.`),
    line(required.length ? `Every match needs ${listed(required)}.` : "Any calibrated modality can decide a match."),
    element("h2", {}, "Consent and the log"),
    line(require_consent ? "Nobody is enrolled without a note of their consent." : "A note of consent is optional."),
    line(audit_days ? `The log is kept for ${counted(audit_days)} days.` : "The log is kept for ever."),
    element("h2", {}, "Models and calibration"),
    table(["Modality", "Model", "Calibration", "Covers"], rows),
    quiet("Change these with visavox settings and visavox calibrate. This page does not detect a replay; a kiosk's challenge does."),
  );
}
