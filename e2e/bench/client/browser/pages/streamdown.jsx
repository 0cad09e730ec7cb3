import { code } from "@streamdown/code";
import { Streamdown } from "streamdown";
import { offer } from "./page.tsx";
import "./streamdown.css";

const PLUGINS = { code };

offer({
  Message: ({ text, highlight }) => (
    <Streamdown plugins={highlight ? PLUGINS : undefined} isAnimating>
      {text}
    </Streamdown>
  ),
});
