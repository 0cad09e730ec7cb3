/** A random lowercase UUID. Unlike `crypto.randomUUID`, it also works on a plain HTTP page. */
export function newCommandId(): string {
  return "xxxxxxxx-xxxx-4xxx-yxxx-xxxxxxxxxxxx".replace(/[xy]/g, (slot) => {
    const digit = crypto.getRandomValues(new Uint8Array(1))[0]! % 16;
    return (slot === "x" ? digit : 8 + (digit % 4)).toString(16);
  });
}
