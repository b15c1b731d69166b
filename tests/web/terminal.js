// Adds a card through the page, then has a page of another origin try the same socket.
const http = require("node:http");
const { chromium } = require("@playwright/test");
const [address, executablePath, picture] = process.argv.slice(2);

(async () => {
  const args = ["--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync",
                "--disable-background-networking", "--disable-component-update"];
  const browser = await chromium.launch({ executablePath, args });
  const page = await browser.newPage();
  page.setDefaultTimeout(0); // The test has one deadline for all of it.
  const requests = [], errors = [];
  let drawn = "";
  page.on("request", (request) => requests.push(request.url()));
  page.on("pageerror", (error) => errors.push(error.message));
  page.on("websocket", (socket) => socket.on("framereceived", (f) => (drawn += f.payload)));
  const see = async (words) => {
    console.error(`waiting for: ${words}`);
    while (!drawn.includes(words)) await page.waitForTimeout(50);
  };

  await page.goto(`${address}terminal`);
  await see("The board is empty");
  await page.waitForSelector("body.-first-byte");
  await page.keyboard.press("n");
  await see("New card");
  await page.keyboard.type("From a browser");
  await see("From a browser");
  await page.keyboard.press("Control+s");
  await see("Backlog 1");
  await page.screenshot({ path: picture });

  const other = http.createServer((_, response) => response.end("Another page"));
  await new Promise((resolve) => other.listen(0, "127.0.0.1", resolve));
  const stranger = await browser.newPage();
  stranger.setDefaultTimeout(0);
  await stranger.goto(`http://127.0.0.1:${other.address().port}/`);
  const isLetIn = await stranger.evaluate((url) => new Promise((resolve) => {
    Object.assign(new WebSocket(url), { onopen: () => resolve(true), onerror: () => resolve(false) });
  }), `${address.replace("http", "ws")}ws`);

  console.log(JSON.stringify({ requests, errors, isLetIn }));
  await browser.close();
  other.close();
})();
