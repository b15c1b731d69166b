// Does in Chromium what browser.py asks: one line of JSON in, one line of JSON out.
const readline = require("node:readline");
const { chromium } = require("@playwright/test");
const [executablePath, timeout] = process.argv.slice(2);

const args = ["--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync",
              "--disable-background-networking", "--disable-component-update"];
let browser, context, tabs, seen;

const commands = {
  /** Starts with empty storage. All tabs share it, as they do in a person's browser. */
  async begin(options) {
    browser ??= await chromium.launch({ executablePath, args });
    context = await browser.newContext(options);
    context.setDefaultTimeout(Number(timeout));
    tabs = [];
    seen = { errors: [], requests: [], questions: [] };
    // The page also updates on a timer, which would hide a broken live stream.
    await context.addInitScript(() => (window.setInterval = () => 0));
    context.on("request", (request) => seen.requests.push(request.url()));
    context.on("weberror", (error) => seen.errors.push(error.error().message));
    // Chromium reports each violation of the content security policy here too.
    context.on("console", (line) => line.type() === "error" && seen.errors.push(line.text()));
    context.on("dialog", (dialog) => {
      seen.questions.push(dialog.message());
      dialog.dismiss();
    });
  },

  async open(isLive) {
    const tab = await context.newPage();
    tab.on("websocket", (socket) => seen.requests.push(socket.url().replace("ws", "http")));
    if (!isLive) await tab.routeWebSocket(/live$/, () => {});
    return tabs.push(tab) - 1;
  },

  /** Calls a method of Playwright's Page, or one of a part of it, such as `keyboard.press`. */
  async call(tab, path, values) {
    const names = path.split(".");
    const owner = names.length > 1 ? tabs[tab][names[0]] : tabs[tab];
    const result = await owner[names.at(-1)](...values);
    return typeof result === "object" && !Array.isArray(result) ? null : result;
  },

  seen: () => seen,
  end: () => context.close(),
};

(async () => {
  for await (const line of readline.createInterface({ input: process.stdin })) {
    const [name, ...values] = JSON.parse(line);
    try {
      console.log(JSON.stringify({ result: await commands[name](...values) }));
    } catch (error) {
      console.log(JSON.stringify({ error: error.message }));
    }
  }
  await browser?.close();
})();
