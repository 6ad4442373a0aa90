const LONGEST_WRITE = 32_000;

/** Sends what is typed in order: one request at a time, with all that was typed during the last one. */
export function orderedWriter(write, onFailure) {
  let waiting = [];
  let writing = false;
  return async (data) => {
    waiting = waiting.concat([...data]); // by code point, so that no cut splits a character
    if (writing) return;
    writing = true;
    try {
      while (waiting.length) await write(waiting.splice(0, LONGEST_WRITE).join(""));
    } catch (error) {
      waiting = []; // the rest of a command whose start was lost must not run
      onFailure(error);
    }
    writing = false;
  };
}
