interface BudgetLimits {
  /** What each account can always have, so that ordinary use never waits for anybody. */
  free: number;
  /** Beyond that, what the accounts of one user can have between them, and those of all users. */
  perUser: number;
  total: number;
}

/** One holder's part of a `Budget`, such as a connection's. */
export interface Account {
  /**
   * Whether it may take this much more. Only what the others hold counts against it: its own limits
   * bound an account, and one that is alone must always be able to go on.
   */
  fits(amount: number): boolean;
  /** A negative amount gives back. */
  add(amount: number): void;
  /** Calls `retry` once, when any account has given something back. The longest wait comes first. */
  onRoom(retry: () => void): void;
  /** Gives back all, for good. */
  close(): void;
}

/** Memory that connections share. A limit for each connection alone grows with their number. */
export class Budget {
  readonly #limits: BudgetLimits;
  readonly #byUser = new Map<string | undefined, number>();
  readonly #waiting = new Map<Account, () => void>();
  #total = 0;

  constructor(limits: BudgetLimits) {
    this.#limits = limits;
  }

  open(user: string | undefined): Account {
    const { free, perUser, total } = this.#limits;
    let held = 0;
    let closed = false;
    const charged = (): number => Math.max(0, held - free);
    const account: Account = {
      fits: (amount) =>
        held + amount <= free ||
        (this.#total - charged() < total && (this.#byUser.get(user) ?? 0) - charged() < perUser),
      add: (amount) => {
        if (closed) return;
        const before = charged();
        held += amount;
        this.#charge(user, charged() - before);
      },
      onRoom: (retry) => {
        if (!closed) this.#waiting.set(account, retry);
      },
      close: () => {
        this.#waiting.delete(account);
        account.add(-held);
        closed = true;
      },
    };
    return account;
  }

  #charge(user: string | undefined, amount: number): void {
    if (amount === 0) return;
    const ofUser = (this.#byUser.get(user) ?? 0) + amount;
    if (ofUser > 0) this.#byUser.set(user, ofUser);
    else this.#byUser.delete(user);
    this.#total += amount;
    if (amount > 0) return;
    const waiting = [...this.#waiting.values()];
    this.#waiting.clear();
    for (const retry of waiting) retry();
  }
}
