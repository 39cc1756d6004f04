// Translation and formatting. document.py injects TRANSLATIONS, {msgid: [Uzbek, Russian]}, from the gettext catalogs.
const LANGUAGES = { uz: "Oʻzbekcha", ru: "Русский", en: "English" };

function _(text, values = {}) {
  const translated = TRANSLATIONS[text]?.[Object.keys(LANGUAGES).indexOf(state.language)];
  return (translated ?? text).replace(/\{(\w+)\}/g, (_match, name) => values[name]);
}

function parseLanguage(locale) {
  const code = String(locale).slice(0, 2).toLowerCase();
  return code in LANGUAGES ? code : null;
}

const formatThousands = (number) => String(number).replace(/\B(?=(\d{3})+$)/g, "\xa0");
const formatMoney = (amount) => _("{amount} UZS", { amount: formatThousands(amount) }).replace(" ", "\xa0");
const formatFee = (fee) => (fee ? formatMoney(fee) : _("Free"));
const formatDays = (days) => (days === "1" ? _("1 day") : _("{days} days", { days: String(days).replace("-", "–") }));
const formatPhone = (phone) => phone.replace(/^(\+998)(\d\d)(\d{3})(\d\d)(\d\d)$/, "$1 $2 $3 $4 $5");
const formatOptions = (options) => Object.values(options ?? {}).join(" · ");

// Tashkent is UTC+5 all year. The date is numeric because many browsers have no Uzbek month names.
function formatTime(timestamp) {
  const local = new Date(Date.parse(timestamp) + 5 * 3600e3).toISOString();
  return local.replace(/^(\d+)-(\d+)-(\d+)T(\d+:\d+).*/, "$3.$2.$1, $4");
}

// Parses "250 000", "250.000", "250k", "250 ming" and "1,2 mln". Returns undefined if empty and NaN if invalid.
function parseAmount(rawAmount) {
  const text = rawAmount.toLowerCase().replace(/\s|so.?u?m|с[уў]м/g, "");
  if (!text) return undefined;
  if (/^(\d{1,12}|\d{1,3}([.,]\d{3}){1,3})$/.test(text)) return Number(text.replace(/\D/g, ""));
  const [, number, thousands] = text.match(/^(\d{1,6}(?:[.,]\d+)?)(?:(k|к|ming|минг|тыс)|m|mln|млн)\.?$/) ?? [];
  return Math.round(number?.replace(",", ".") * (thousands ? 1e3 : 1e6));
}
