import type { ReactElement } from "react";
import { signIn } from "../actions";

export default function SignInPage(): ReactElement {
  return (
    <main className="sign-in">
      <h1>Support desk</h1>
      <form action={signIn}>
        <label>
          Your name <input name="name" required autoComplete="username" />
        </label>
        <button>Sign in</button>
      </form>
      <p>Any name will do. Each has its own chats, and “manager” approves refunds above $100.</p>
    </main>
  );
}
