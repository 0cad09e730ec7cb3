import { useState, type ReactElement } from "react";
import type { SignIn } from "tantra-acp/client";
import { useLabels } from "../options.js";
import { Icon } from "../shared/icon.js";
import { errorMessage } from "../shared/text.js";

/** One button for each way to sign in. They stay usable, because a sign-in may never end. */
export function SignInBanner({ methods, start }: SignIn): ReactElement {
  const labels = useLabels();
  const [attempt, setAttempt] = useState<{ failure?: string }>();

  function signIn(methodId: string): void {
    const begun = {};
    setAttempt(begun);
    // The failure of one that its user has given up on says nothing of the next.
    start(methodId).catch((error: unknown) =>
      setAttempt((latest) => (latest === begun ? { failure: errorMessage(error) } : latest)),
    );
  }

  return (
    <div className="acp-banner acp-sign-in" data-level={attempt?.failure ? "error" : "warning"}>
      <Icon name="shield" />
      <p dir="auto">
        {labels.signInNeeded} {attempt && <span>{attempt.failure ?? labels.signingIn}</span>}
      </p>
      {methods.map(({ methodId, name, description }) => (
        <button
          key={methodId}
          type="button"
          className="acp-button"
          dir="auto"
          title={description ?? undefined}
          onClick={() => signIn(methodId)}
        >
          {name}
        </button>
      ))}
    </div>
  );
}
