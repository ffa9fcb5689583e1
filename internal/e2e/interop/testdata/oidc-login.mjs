// Signs in to oidc-provider's own pages in Chromium, for a browser or a device login,
// and prints the last heading.
//
//   node oidc-login.mjs CHROMIUM URL
import { chromium } from "playwright-core";

const [executablePath, url] = process.argv.slice(2);
// The provider's pages ask for a web font, which must not be fetched.
const browser = await chromium.launch({ executablePath, args: ["--no-proxy-server", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"] });
try {
  const page = await browser.newPage();
  page.setDefaultTimeout(120_000);
  await page.goto(url);
  const device = new URL(url).searchParams.has("user_code");
  if (device) await page.getByRole("button", { name: "Continue" }).click();
  await page.fill("[name=login]", "tester");
  await page.fill("[name=password]", "anything");
  await page.getByRole("button", { name: "Sign-in" }).click();
  await page.getByRole("button", { name: "Continue" }).click();
  console.log(await page.getByRole("heading", { name: /signed in|sign-in success/i }).textContent());
} finally {
  await browser.close();
}
