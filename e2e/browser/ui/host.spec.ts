import { scenario } from "tantra-acp/server";
import { expect, test } from "../../support/chat.js";

const RESET = `
  *, ::before, ::after { box-sizing: content-box; margin: 0; padding: 0; border: 0 solid }
  h2, h3 { font-size: inherit; font-weight: inherit }
  ol, ul { list-style: none }
  a { color: inherit; text-decoration: inherit }
  svg { display: block }
  button, textarea, select { font: inherit; color: inherit; background: none; border-radius: 0 }
  [type="button"], [type="submit"] { background-color: transparent; background-image: none }`;
const UTILITIES = `.red { --acp-accent: rgb(255, 0, 0) } .serif { font-family: serif } .roomy { padding: 9px }`;
/** The layers of Tailwind 4. */
const LAYERED = `@layer theme, base, components, utilities;
  @layer base { ${RESET} }
  @layer utilities { ${UTILITIES} }`;

const sample = scenario(async (t) => {
  await t.plan([{ content: "Read", status: "completed" }]);
  await t.say("# Title\n\nSome `code` and [a link](https://example.test).\n\n- one\n- two");
  await t.attach({ name: "notes.txt", mimeType: "text/plain", data: "Notes" });
  await t.tool({ name: "deploy", input: { env: "prod" }, approval: true });
});

/** Where everything in the chat is, and the colours that tell its parts apart. */
const looks = (page) =>
  page.locator(".acp-chat").evaluate((chat) =>
    [...chat.querySelectorAll("[class*=acp-]:not(svg), p, li, a, h2, pre, textarea")].map((one) => {
      const { width, height } = one.getBoundingClientRect();
      const { color, backgroundColor, fontWeight } = getComputedStyle(one);
      const name = `${one.tagName}.${one.className}`;
      return [name, Math.round(width), Math.round(height), color, backgroundColor, fontWeight];
    }),
  );

test("an app's utilities apply, and its reset changes nothing", async ({ page, acp, chat }) => {
  await acp.use(sample);
  await chat.send("go");
  await expect(chat.button("Allow")).toBeEnabled();
  await page.mouse.move(0, 0);
  const root = page.locator(".acp-chat");
  // The playground's own controls are no part of the chat, and a reset may resize them.
  await page.addStyleTag({ content: ".pg-bar, .pg-chips { display: none }" });
  const plain = await looks(page);

  for (const css of [LAYERED, RESET]) {
    for (const place of ["prepend", "append"]) {
      const style = await page.addStyleTag({ content: css });
      await style.evaluate((sheet, method) => document.head[method](sheet), place);
      expect(await looks(page), place).toEqual(plain);
      if (css === LAYERED) {
        const code = chat.log.locator("code");
        await root.evaluate((box) => box.classList.add("red", "serif"));
        await code.evaluate((chip) => chip.classList.add("roomy"));
        await expect(chat.button("Allow")).toHaveCSS("background-color", "rgb(255, 0, 0)");
        await expect(chat.log.locator("h2")).toHaveCSS("font-family", "serif");
        await expect(code).toHaveCSS("padding", "9px");
        await root.evaluate((box) => box.classList.remove("red", "serif"));
        await code.evaluate((chip) => chip.removeAttribute("class"));
      }
      await style.evaluate((sheet) => sheet.parentNode?.removeChild(sheet));
    }
  }
});
