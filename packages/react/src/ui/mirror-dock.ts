/**
 * A ref for the dock, which marks the layout while the dock has an open ask or a menu. With `:has()`
 * on the layout, a browser would search the whole transcript for them as each chunk comes in.
 */
export function mirrorDock(dock: HTMLElement | null): void {
  const layout = dock?.closest(".acp-layout");
  if (!dock || !layout) return;
  const mirror = (): void => {
    layout.toggleAttribute("data-asking", !!dock.querySelector('.acp-ask[data-folded="false"]'));
    layout.toggleAttribute("data-menu", !!dock.querySelector(".acp-mentions"));
  };
  mirror();
  // The observer needs no cleanup: it is garbage-collected with the dock.
  const changes = { subtree: true, childList: true, attributeFilter: ["data-folded"] };
  new MutationObserver(mirror).observe(dock, changes);
}
