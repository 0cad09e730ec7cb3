import { StrictMode, useState } from "react";
import { createRoot } from "react-dom/client";
import { AcpProvider } from "tantra-acp/react";
import { AgentChat } from "tantra-acp/ui";
import "tantra-acp/ui.css";

/** `user` tells the provider who has signed in. `unmounts` shows the chat only to them. `stays` does neither. */
const style = new URLSearchParams(location.search).get("style");
const signedIn = await (await fetch("/api/me")).text();

function App() {
  const [user, setUser] = useState(signedIn);
  const become = async (name: string) => {
    await fetch(`/api/become?name=${name}`, { method: "POST" });
    setUser(name);
  };
  return (
    <div style={{ display: "grid", gridTemplateRows: "auto 1fr", height: "100vh" }}>
      <header>
        <span data-testid="user">{user || "nobody"}</span>{" "}
        {(user ? [""] : ["ada", "bob"]).map((name) => (
          <button key={name} onClick={() => void become(name)}>
            {name ? `Sign in as ${name}` : "Sign out"}
          </button>
        ))}
      </header>
      {(user || style !== "unmounts") && (
        <AcpProvider url={`ws://${location.host}/acp`} user={style === "user" ? user : undefined}>
          <AgentChat />
        </AcpProvider>
      )}
    </div>
  );
}

createRoot(document.getElementById("root")!).render(
  <StrictMode>
    <App />
  </StrictMode>,
);
