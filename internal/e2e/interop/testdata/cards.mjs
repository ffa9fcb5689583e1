// Loads HTML files in headless Chromium and prints, as JSON, what each one did and showed.
// Usage: node cards.mjs CHROMIUM SCREENSHOT_DIR FILE...
import { readFileSync } from "node:fs";
import { basename, join } from "node:path";
import { chromium } from "playwright-core";

const [executablePath, screenshots, ...files] = process.argv.slice(2);
const browser = await chromium.launch({ executablePath });
const reports = [];
try {
  for (const file of files) reports.push(await inspect(file));
} finally {
  await browser.close();
}
console.log(JSON.stringify(reports));

async function inspect(file) {
  const page = await browser.newPage({ viewport: { width: 820, height: 200 }, offline: true });
  const requests = [];
  await page.route("**/*", (route) => {
    requests.push(route.request().url());
    return route.abort();
  });
  await page.setContent(readFileSync(file, "utf8"));
  const foldedText = await page.innerText("body");
  for (const summary of await page.$$("details:not([open]) > summary")) await summary.click();

  const backgrounds = {};
  for (const colorScheme of ["light", "dark"]) {
    await page.emulateMedia({ colorScheme });
    backgrounds[colorScheme] = await page.$eval(".prime-card", (card) => getComputedStyle(card).backgroundColor);
    await page.screenshot({ path: join(screenshots, `${basename(file, ".html")}-${colorScheme}.png`), fullPage: true });
  }
  const seen = await page.evaluate(() => ({
    ran: window.ran === true,
    title: document.title,
    text: document.body.innerText,
    tags: [...new Set([...document.body.querySelectorAll("*")].map((element) => element.localName))].sort(),
    imageWidths: [...document.images].map((image) => image.naturalWidth),
    overflows: document.documentElement.scrollWidth > innerWidth,
    unscoped: [...document.querySelectorAll(".prime-card style")]
      .flatMap((style) => [...style.sheet.cssRules])
      .filter((rule) => rule.selectorText && !rule.selectorText.includes(".prime-card"))
      .map((rule) => rule.selectorText),
  }));
  await page.close();
  return { ...seen, requests, foldedText, backgrounds };
}
