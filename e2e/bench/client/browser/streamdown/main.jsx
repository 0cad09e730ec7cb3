import { code } from "@streamdown/code";
import { offer } from "bench-page";
import { Streamdown } from "streamdown";
import "./style.css";

const plugins = { code };

offer({
  Message: ({ text }) => (
    <Streamdown plugins={plugins} isAnimating>
      {text}
    </Streamdown>
  ),
});
