// Files as people hand them over.

const MOST_FILES = 64; // in one request
const CLUTTER = /^\.|^(thumbs\.db|desktop\.ini|__macosx)$/i;

// With the files of any folders. The browser empties a drop once its event has passed, so nothing waits before the copy.
export async function droppedFiles({ items }) {
  const dropped = [...items].filter(({ kind }) => kind === "file").map((item) => [item.webkitGetAsEntry(), item.getAsFile()]);
  const files = [];
  for (const [entry, file] of dropped) {
    for await (const each of entry?.isDirectory ? filesIn(entry) : [file]) {
      if (files.push(each) > MOST_FILES) throw new Error(`Drop at most ${MOST_FILES} files at a time.`);
    }
  }
  if (dropped.length && !files.length) throw new Error("That folder holds no files.");
  return files;
}

async function* filesIn(folder) {
  const reader = folder.createReader();
  const promised = (method) => new Promise((resolve, reject) => method(resolve, reject));
  for (let entries; (entries = await promised(reader.readEntries.bind(reader))).length; ) {
    for (const entry of entries.filter(({ name }) => !CLUTTER.test(name))) {
      if (entry.isDirectory) yield* filesIn(entry);
      else yield promised(entry.file.bind(entry));
    }
  }
}

// A browser will not read a file that changed after it was chosen, and its upload would look like a dead service.
export async function refuseChanged(files) {
  const reads = await Promise.allSettled(files.map((file) => file.slice(0, 1).arrayBuffer()));
  const reason = "this file changed or moved after it was chosen; discard it, and choose it again";
  const changed = files.filter((_, at) => reads[at].status === "rejected").map(({ name }) => ({ source: name, reason }));
  if (changed.length) throw Object.assign(new Error(reason), { problem: { files: changed } });
}
