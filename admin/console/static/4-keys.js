// data-key="c", "ctrl+enter", "shift+c" or "g o" presses a button or link, or focuses a field. While a dialog is
// open only its keys work, and while typing only those with ctrl or alt. data-key-label names a key in the help.
{
  const SEQUENCE_MS = 1500;
  const FIELDS = "input:not([type=checkbox], [type=radio]), textarea, select";
  const BY_POSITION = { Slash: "/", BracketLeft: "[", BracketRight: "]", Space: "space" };
  let sequencePrefix = { key: "", at: 0 };

  // On a Cyrillic layout, a key is identified by its physical position.
  naqd.getKeyLetter = (event) => event.code.match(/^(?:Key|Digit)(.)$/)?.[1].toLowerCase();

  const getKeyName = (event) => {
    let key = event.key.toLowerCase();
    if (event.code === "Slash" && ".,".includes(key)) key = event.shiftKey ? "?" : "/";
    else if (!/^[!-~]+$/.test(key)) key = naqd.getKeyLetter(event) ?? BY_POSITION[event.code] ?? key;
    const shift = event.shiftKey && /^([a-z]|\w\w+)$/.test(key);
    const modifiers = [(event.ctrlKey || event.metaKey) && "ctrl", event.altKey && "alt", shift && "shift"];
    return [...modifiers.filter(Boolean), key].join("+");
  };

  const findActiveShortcuts = (root) =>
    naqd.queryAll("[data-key]", root).filter((element) => {
      return !element.matches(":disabled") && !element.closest("[hidden], dialog:not([open])");
    });

  const activateElement = (element) => {
    if (!element.matches(FIELDS)) return element.click();
    element.closest("details")?.setAttribute("open", "");
    element.focus();
    element.select?.();
  };

  document.addEventListener("keydown", (event) => {
    if (event.defaultPrevented || event.isComposing || !event.key) return;
    const key = getKeyName(event);
    const dialog = naqd.queryAll("dialog[open]").at(-1);
    const isTyping = event.target.matches(FIELDS);
    if (key === "escape" && !dialog) {
      naqd.queryAll(".menu[open]").forEach((menu) => (menu.open = false));
      if (isTyping) return event.target.blur();
    }
    if (isTyping && !/^(ctrl|alt)\+/.test(key)) return;
    if (["enter", "space"].includes(key) && event.target.matches("a, button, summary, input")) return;

    const elements = findActiveShortcuts(dialog ?? document);
    const shortcut = sequencePrefix.key && event.timeStamp - sequencePrefix.at < SEQUENCE_MS ? `${sequencePrefix.key} ${key}` : key;
    const element = elements.findLast(({ dataset }) => dataset.key === shortcut);
    sequencePrefix = { key: "", at: 0 };
    if (element) {
      event.preventDefault();
      if (!event.repeat) activateElement(element); // auto-repeat must not also record the next call's outcome
    } else if (elements.some(({ dataset }) => dataset.key.startsWith(`${shortcut} `))) {
      sequencePrefix = { key: shortcut, at: event.timeStamp };
    } else if (!dialog && Object.hasOwn(naqd.rowKeys, shortcut)) {
      naqd.rowKeys[shortcut]();
    }
  });

  const buildElement = (name, ...content) => {
    const element = document.createElement(name);
    element.append(...content);
    return element;
  };

  const getShortcutLabel = (element) => {
    const clone = (element.labels?.[0] ?? element).cloneNode(true);
    naqd.queryAll("kbd", clone).forEach((hint) => hint.remove());
    return element.dataset.keyLabel ?? element.ariaLabel ?? clone.textContent.trim();
  };

  naqd.on("click", "[data-open=keys-dialog]", () => {
    const elements = [...findActiveShortcuts(document.querySelector("main")), ...findActiveShortcuts(document)];
    document.querySelector("[data-keys-of-rows]").hidden = !document.querySelector(".table tbody tr, [data-row]");
    const byKey = new Map(elements.map((element) => [element.dataset.key, element]));
    document.querySelector("[data-keys-of-page]").replaceChildren(
      ...[...byKey].flatMap(([key, element]) => [
        buildElement("dt", getShortcutLabel(element)),
        buildElement("dd", ...key.split(/[ +]/).map((part) => buildElement("kbd", part))),
      ]),
    );
  });
}
