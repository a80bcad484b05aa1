// Takes a picture of an HTML report.

import { parseArgs } from "node:util";
import { DESKTOP, PHONE, launch, open } from "./chromium.js";

const USAGE = "usage: screenshot.js REPORT.html PICTURE.png [--dark] [--phone] [--top PX] [--height PX]";

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    dark: { type: "boolean" },
    phone: { type: "boolean" },
    top: { type: "string", default: "0" },
    height: { type: "string", default: "16000" },
  },
});
if (positionals.length !== 2) {
  console.error(USAGE);
  process.exit(2);
}

const [file, path] = positionals;
const viewport = values.phone ? PHONE : DESKTOP;
const browser = await launch();
try {
  const { page } = await open(browser, file, { viewport, colorScheme: values.dark ? "dark" : "light" });
  const clip = { x: 0, y: Number(values.top), width: viewport.width, height: Number(values.height) };
  await page.screenshot({ path, fullPage: true, clip });
} finally {
  await browser.close();
}
