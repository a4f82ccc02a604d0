// Sanitizes an HTML page and prints it in prompt format: node client.mjs < page.html
import { buffer } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";

/**
 * @param {BodyInit} body
 * @param {string} kind
 * @returns {Promise<{verdict: string, labels: string[], prompt: string}[]>}
 */
async function sanitizeContent(body, kind, remainingAttempts = 5) {
  const baseUrl = process.env.CLEARWELL_URL ?? "http://127.0.0.1:8080";
  const headers = { Authorization: `Bearer ${process.env.CLEARWELL_TOKEN ?? ""}` };
  const response = await fetch(`${baseUrl}/v1/sanitize?kind=${kind}&output=prompt`, { method: "POST", headers, body });
  const responseBody = await response.json();
  if (response.ok) return responseBody.records;
  // Never fall back to the raw content.
  if (response.status !== 503 || remainingAttempts === 1) throw new Error(responseBody.safe_message);
  await sleep(1000 * Number(response.headers.get("Retry-After")));
  return sanitizeContent(body, kind, remainingAttempts - 1);
}

for (const record of await sanitizeContent(new Uint8Array(await buffer(process.stdin)), "html")) {
  console.log(record.prompt);
}
