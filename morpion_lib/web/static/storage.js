// What the pages keep in the browser. It belongs to their folder, whichever address of it is open.
export const FOLDER = new URL(".", import.meta.url).pathname;

// Some browsers give an iframe no storage, and any may be full. What they refuse lasts until a reload.
export function storageOf(page) {
  const prefix = `${page}:${FOLDER}:`;
  const refused = new Map();

  function tried(act) {
    try {
      return act();
    } catch {
      return undefined;
    }
  }

  return {
    names() {
      const keys = tried(() => Object.keys(localStorage)) ?? [];
      const stored = keys.filter((key) => key.startsWith(prefix)).map((key) => key.slice(prefix.length));
      return [...new Set([...stored, ...refused.keys()])];
    },
    read: (name) => tried(() => JSON.parse(refused.get(name) ?? localStorage.getItem(prefix + name))),
    // Whether it will outlast a reload.
    write(name, value) {
      refused.set(name, JSON.stringify(value));
      return Boolean(tried(() => localStorage.setItem(prefix + name, refused.get(name)) ?? refused.delete(name)));
    },
    remove(name) {
      refused.delete(name);
      tried(() => localStorage.removeItem(prefix + name));
    },
  };
}
