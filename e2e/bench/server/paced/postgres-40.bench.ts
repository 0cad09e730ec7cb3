import { onPostgres } from "../support/paced-load.js";

export default () => onPostgres(40);
