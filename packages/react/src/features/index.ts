/** The features of a whole store. To take one out, delete its folder and its line. */
export { allowances } from "./allowances/allowances.js";
export { files } from "./files/files.js";
export { forks } from "./forks/forks.js";
export { list } from "./list/list.js";
export { paging } from "./paging/paging.js";
export { steering } from "./steering/steering.js";
