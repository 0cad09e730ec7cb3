import { onSqlite } from "../support/paced-load.js";

export default () => onSqlite(40);
