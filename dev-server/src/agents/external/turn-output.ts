import { TurnEndedError, type AgentOutput, type Turn } from "../../runtime/index.js";

/** Writes to a turn for as long as the agent speaks of it, which can be long after its end. */
export class TurnOutput {
  readonly turn: Turn;
  #late = false;

  constructor(turn: Turn) {
    this.turn = turn;
  }

  get late(): boolean {
    return this.#late;
  }

  send(output: AgentOutput): void {
    const { turn } = this;
    (this.#late ? turn.emitLate(output) : turn.emit(output))
      .catch((error: unknown) => {
        if (error instanceof TurnEndedError) return turn.emitLate(output);
        throw error;
      })
      .catch((error: unknown) => turn.logger.error("An agent's update was not stored:", error));
  }

  endTurn(): void {
    this.#late = true;
  }
}
