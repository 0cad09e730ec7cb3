import { StrictMode } from "react";
import { createRoot } from "react-dom/client";
import "tantra-acp/ui.css";
import { App } from "./app.js";
import "./playground.css";
import "./demos.css";
import "./inspector.css";

createRoot(document.getElementById("root")!).render(
  <StrictMode>
    <App />
  </StrictMode>,
);
