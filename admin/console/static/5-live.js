// An element with an id and data-live="seconds" is refreshed from this page's URL, or from data-live-url.
// It stops when its replacement has no data-live, and pauses while the user interacts with it.
{
  const fetchedAt = new Map();
  const pendingUrls = new Set();
  const lastHtmlById = new Map();
  const loadedAt = performance.now();
  const getRegionUrl = (region) => region.dataset.liveUrl ?? location.href;
  const setVisible = (id, isVisible) => document.getElementById(id)?.toggleAttribute("hidden", !isVisible);

  const isInUse = (region) =>
    region.querySelector("[data-row-checkbox]:checked, dialog[open], .menu[open], form[data-changed]") ||
    (region.contains(document.activeElement) && document.activeElement.matches("input, select, textarea, tr, [data-row]"));

  const replaceRegion = (region, replacement) => {
    if (lastHtmlById.get(region.id) === replacement.outerHTML) return;
    lastHtmlById.set(region.id, replacement.outerHTML);
    const focused = naqd.queryAll("a, button", region).indexOf(document.activeElement);
    const scrolled = region.scrollLeft;
    region.replaceWith(replacement);
    replacement.scrollLeft = scrolled;
    naqd.queryAll("a, button", replacement)[focused]?.focus({ preventScroll: true });
    replacement.dispatchEvent(new Event("naqd:refreshed", { bubbles: true }));
  };

  const refreshRegions = async (url) => {
    pendingUrls.add(url);
    try {
      const response = await naqd.fetch(url, { signal: AbortSignal.timeout(15_000) });
      setVisible("signed-out", response.status === 401);
      setVisible("offline", response.status >= 500);
      if (!response.ok) return;
      const page = new DOMParser().parseFromString(await response.text(), "text/html");
      for (const region of naqd.queryAll("[data-live]")) {
        const replacement = getRegionUrl(region) === url && page.getElementById(region.id);
        if (replacement && !isInUse(region)) replaceRegion(region, replacement);
      }
    } catch {
      setVisible("offline", true);
    } finally {
      pendingUrls.delete(url);
      fetchedAt.set(url, performance.now());
    }
  };

  naqd.refresh = () => Promise.all([...new Set(naqd.queryAll("[data-live]").map(getRegionUrl))].map(refreshRegions));

  setInterval(() => {
    for (const region of document.hidden ? [] : naqd.queryAll("[data-live]")) {
      const url = getRegionUrl(region);
      const elapsedMs = performance.now() - (fetchedAt.get(url) ?? loadedAt);
      if (!pendingUrls.has(url) && elapsedMs >= (Number(region.dataset.live) || 5) * 1000) refreshRegions(url);
    }
  }, 250);
}
