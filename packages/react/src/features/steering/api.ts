export interface SteeringSessionActions {
  /** Has a prompt that is waiting steer the running turn, as if it had been sent with `steer`. */
  steer: (commandId: string) => Promise<void>;
}

export const steeringActionNames = ["steer"] as const;

export type SteeringAction = { kind: "steer"; promptId: string };
