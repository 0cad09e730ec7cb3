// Written by `npm run features`, from the folders beside it.
import type { Feature } from "../store/feature.js";
import allowances from "./allowances/allowances.js";
import files from "./files/files.js";
import forks from "./forks/forks.js";
import list from "./list/list.js";
import paging from "./paging/paging.js";
import steering from "./steering/steering.js";

/** @internal */
export const FEATURES: Feature[] = [allowances, files, forks, list, paging, steering];

export type { UploadFile, UploadState, FilesState, SessionFiles } from "./files/api.js";
export type { Versions } from "./forks/api.js";
export type { InboxAsk, InboxState } from "./inbox/api.js";
export type { ListedSession, SessionListState, SessionListActions } from "./list/api.js";
