// Runs before the page's own scripts. It stands in for WebMCP, and tells when the page has come to rest.
(() => {
  if (window !== top) return;
  const QUIET_MS = 200;
  // A page that never rests, or a timer that waits longer, is not waited for beyond this time after `load`.
  const PATIENCE_MS = 3000;
  const MAX_TOOLS = 200;
  // Frameworks replace these.
  const NativePromise = Promise;
  const { stringify } = JSON;
  const [later, cancel] = [setTimeout.bind(window), clearTimeout.bind(window)];
  const now = performance.now.bind(performance);

  // It would announce the machine on the local network.
  for (const name of ["RTCPeerConnection", "webkitRTCPeerConnection"]) Reflect.deleteProperty(window, name);

  /** @typedef {{name?: unknown, description?: unknown, execute?: unknown, inputSchema?: unknown} | undefined} Offered */
  /** @type {Set<{name: string, on_navigator: boolean}>} */
  const tools = new Set();
  /** @type {(value: unknown, length: number) => string} */
  const text = (value, length) => (value == null ? "" : String(value).slice(0, length).toWellFormed());
  /** @param {Offered} tool */
  const schemaOf = (tool) => {
    if (tool?.inputSchema === undefined) return null;
    try {
      const json = stringify(tool.inputSchema) ?? "";
      return json.length > 65536 ? null : json;
    } catch {
      return "";
    }
  };
  /** @param {boolean} onNavigator */
  const standIn = (onNavigator) => {
    const own = () => [...tools].filter((tool) => tool.on_navigator === onNavigator);
    /** @type {(tool: Offered, options?: {signal?: AbortSignal}) => Promise<void>} */
    const registerTool = (tool, options) => {
      if (options?.signal?.aborted || tools.size >= MAX_TOOLS) return Promise.resolve();
      const name = text(tool?.name, 256);
      const record = {
        name,
        description: text(tool?.description, 1000),
        is_callable: typeof tool?.execute === "function",
        input_schema: schemaOf(tool),
        on_navigator: onNavigator,
        is_duplicate: own().some((other) => other.name === name),
      };
      tools.add(record);
      options?.signal?.addEventListener("abort", () => tools.delete(record));
      return Promise.resolve();
    };
    const clearContext = () => own().forEach((tool) => tools.delete(tool));
    const earlyDrafts = {
      /** @param {string} name */
      unregisterTool: (name) => own().forEach((tool) => tool.name === name && tools.delete(tool)),
      clearContext,
      /** @param {{tools?: Offered[]} | undefined} context */
      provideContext: (context) => {
        clearContext();
        for (const tool of context?.tools ?? []) registerTool(tool);
      },
    };
    return Object.assign(new EventTarget(), { registerTool }, onNavigator ? earlyDrafts : {});
  };
  for (const holder of [document, navigator]) {
    const api = standIn(holder === navigator);
    // A polyfill that assigns its own object must neither throw nor take the registrations away.
    Object.defineProperty(holder, "modelContext", { get: () => api, set() {}, configurable: true });
  }

  let loadedAt = Infinity;
  let changedAt = 0;
  addEventListener("load", () => (loadedAt = now()));
  new MutationObserver(() => (changedAt = now())).observe(document, { childList: true, characterData: true, subtree: true });

  // Only timers set while the page loads are waited for: one that sets itself again would never end.
  /** @type {Map<number | undefined, number>} */
  const timers = new Map();
  window.setTimeout = (handler, delay, ...rest) => {
    const timer = later(handler, delay, ...rest);
    if (Number(delay) <= PATIENCE_MS && now() < loadedAt + 50 && timers.size < 1000) timers.set(timer, now() + Number(delay));
    return timer;
  };
  window.clearTimeout = (timer) => {
    timers.delete(timer);
    cancel(timer);
  };

  // Web Vitals' measure: the worst burst of shifts that are under a second apart and span under five.
  let burst = { start: -Infinity, end: -Infinity, sum: 0 };
  let worstShift = 0;
  /** @param {(PerformanceEntry & { value?: number })[]} entries */
  const addShifts = (entries) => {
    for (const { startTime, value = 0 } of entries) {
      if (startTime - burst.end >= 1000 || startTime - burst.start >= 5000) burst = { start: startTime, end: 0, sum: 0 };
      burst.end = startTime;
      burst.sum += value;
      worstShift = Math.max(worstShift, burst.sum);
    }
  };
  const shifts = new PerformanceObserver((list) => addShifts(list.getEntries()));
  shifts.observe({ type: "layout-shift", buffered: true });

  const quiet = () => {
    if (document.readyState === "complete" && loadedAt === Infinity) loadedAt = now();
    const restsFrom = Math.min(Math.max(loadedAt, changedAt, ...timers.values()), loadedAt + PATIENCE_MS);
    return now() >= restsFrom + QUIET_MS;
  };
  Object.defineProperty(window, Symbol.for("porchlight"), {
    value: Object.freeze({
      tools: () => [...tools],
      layoutShift: () => {
        addShifts(shifts.takeRecords());
        return worstShift;
      },
      quiet: async () => {
        await new NativePromise((resolve) => later(resolve, QUIET_MS));
        return quiet();
      },
    }),
  });
})();
