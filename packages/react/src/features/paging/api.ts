export interface PagingSessionState {
  /** With `history: "recent"`: there are entries before these, which `loadEarlier` fetches. */
  hasEarlier: boolean;
  loadingEarlier: boolean;
}

export const pagingBlankSession: PagingSessionState = { hasEarlier: false, loadingEarlier: false };

export interface PagingSessionActions {
  /** Adds a page of earlier entries. Resolves once the state shows them, or a notice of failure. */
  loadEarlier: () => Promise<void>;
}

export const pagingActionNames = ["loadEarlier"] as const;
