// Opens a report in Chromium, offline.

import { execFileSync } from "node:child_process";
import { pathToFileURL } from "node:url";
import { chromium } from "playwright-core";

export const DESKTOP = { width: 1280, height: 900 };
export const PHONE = { width: 375, height: 800 };

export function launch() {
  const onPath = () => execFileSync("which", ["chromium"], { encoding: "utf8" }).trim();
  return chromium.launch({
    executablePath: process.env.CHROMIUM ?? onPath(),
    args: ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-sync"],
  });
}

/** The page, and everything that it does which a report must not. */
export async function open(browser, file, options) {
  const url = pathToFileURL(file).href;
  const page = await browser.newPage({ viewport: DESKTOP, offline: true, ...options });
  const faults = [];
  page.on("request", (request) => request.url() !== url && faults.push(`asked ${request.url()}`));
  page.on("console", (message) => faults.push(`logged ${message.text()}`));
  page.on("pageerror", (error) => faults.push(`threw ${error}`));
  await page.goto(url);
  return { page, faults };
}
