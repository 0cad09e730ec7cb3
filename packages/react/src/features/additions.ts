// Written by `npm run features`, from the folders beside it.
import { type FilesAcpStore, type FilesAcpStoreOptions } from "./files/api.js";
import {
  type ForksSessionActions,
  forksActionNames,
  type ForksAction,
  type ForksEntryInfo,
} from "./forks/api.js";
import { type InboxAcpState } from "./inbox/api.js";
import {
  type ListAcpStore,
  type ListAcpState,
  type ListAction,
  listBlankState,
} from "./list/api.js";
import {
  type PagingSessionState,
  pagingBlankSession,
  type PagingSessionActions,
  pagingActionNames,
} from "./paging/api.js";
import {
  type SteeringSessionActions,
  steeringActionNames,
  type SteeringAction,
} from "./steering/api.js";

export type FeatureAcpStore = FilesAcpStore & ListAcpStore;
export type FeatureAcpStoreOptions = FilesAcpStoreOptions;
export type FeatureAcpState = InboxAcpState & ListAcpState;
export type FeatureSessionState = PagingSessionState;
export type FeatureSessionActions = ForksSessionActions &
  PagingSessionActions &
  SteeringSessionActions;
export type FeatureEntryInfo = ForksEntryInfo;
export type FeatureAction = ForksAction | ListAction | SteeringAction;

export const ACTION_NAMES: (keyof FeatureSessionActions)[] = [
  ...forksActionNames,
  ...pagingActionNames,
  ...steeringActionNames,
];
export const BLANK_STATE: FeatureAcpState = { ...listBlankState };
export const BLANK_SESSION: FeatureSessionState = { ...pagingBlankSession };
