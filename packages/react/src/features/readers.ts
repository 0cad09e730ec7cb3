// Written by `npm run features`, from the folders beside it.
import type { Feature } from "../store/feature.js";
import forks from "./forks/reader.js";

/** @internal */
export const READERS: Feature[] = [forks];
