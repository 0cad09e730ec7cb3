// A Jest transformer: turns the ES modules of this package and its dependencies into CommonJS.
import { createJiti } from "jiti";

const jiti = createJiti(import.meta.url);

/** What jiti's output calls in place of `import()`. On the first line, so that no line moves. */
const DYNAMIC_IMPORT = "const jitiImport = async (id) => require(id);";

export default {
  process(source: string, filename: string): { code: string } {
    return { code: DYNAMIC_IMPORT + jiti.transform({ source, filename, interopDefault: false }) };
  },
};
