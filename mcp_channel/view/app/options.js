// Option names and values are stored in one language. Common names and colours are translated through TRANSLATIONS.
const listOptionNames = () => [_("Colour"), _("Size"), _("Memory"), _("Volume"), _("Capacity"), _("Age"), _("Diameter")];
const getSwatchColours = () => ({
  [_("Black")]: "#1c1c1e", [_("White")]: "#fff", [_("Grey")]: "#9aa0a6", [_("Beige")]: "#e3d0b0",
  [_("Brown")]: "#7b4a2b", [_("Red")]: "#d9352f", [_("Dark red")]: "#801c2b", [_("Pink")]: "#f29ab8",
  [_("Orange")]: "#f28a25", [_("Yellow")]: "#f5cd30", [_("Green")]: "#34915a", [_("Turquoise")]: "#2cb9b4",
  [_("Light blue")]: "#86c0ee", [_("Blue")]: "#2c64d1", [_("Dark blue")]: "#1e2f63", [_("Purple")]: "#7d4fc4",
});

const normalizeWord = (word) => word.toLowerCase().replace(/[ʻʼ‘’'`]/g, "").replace(/ё/g, "е");
const TRANSLATION_ROWS = Object.entries(TRANSLATIONS).map((row) => ({ words: row.flat(), normalized: row.flat().map(normalizeWord) }));

// Returns the element of `terms`, which are in the current language, that is a translation of `word`.
function findTranslation(word, terms) {
  const rows = TRANSLATION_ROWS.filter((row) => row.normalized.includes(normalizeWord(word)));
  return terms.find((term) => rows.some((row) => row.words.includes(term)));
}

const translateColour = (value) => findTranslation(value, Object.keys(getSwatchColours()));

function renderSwatch(value) {
  const colour = getSwatchColours()[translateColour(value)];
  return colour && h("i.swatch", { style: `background:${colour}` });
}

// Option values are not translated, since the order repeats them. The label adds the translation of a selected colour.
function formatOptionLabel(name, selected = "") {
  const isUnnamed = /^[\d ·]*$/.test(name); // an unnamed option has a number as its name
  const label = isUnnamed ? _("Variant") : findTranslation(name, listOptionNames()) ?? name;
  return [label, translateColour(selected)].filter(Boolean).join(": ");
}
