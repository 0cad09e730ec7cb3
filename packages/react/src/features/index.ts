/** The features of a whole store. docs/internals/development.md says how to add or remove one. */
export { allowances } from "./allowances/allowances.js";
export { files } from "./files/files.js";
export { forks } from "./forks/forks.js";
export { list } from "./list/list.js";
export { paging } from "./paging/paging.js";
export { steering } from "./steering/steering.js";
