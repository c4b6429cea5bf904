// Checks a password against passwords.kl, a filter of SHA-1 digests that lies beside this file.

import { Table } from "keyless";

const input = /** @type {HTMLInputElement} */ (document.querySelector("input"));
const output = /** @type {HTMLOutputElement} */ (document.querySelector("output"));

/**
 * @param {"ready" | "leaked" | "unlisted" | "failed"} state
 * @param {string} text
 */
function show(state, text) {
    output.dataset.state = state;
    output.value = text;
}

/** @param {Error} error */
function showFailure(error) {
    show("failed", `Passwords cannot be checked: ${error.message}`);
}

/** @param {Table} table */
async function check(table) {
    const password = input.value;
    if (!password) return show("ready", `The list has ${table.info.keys.toLocaleString("en")} passwords.`);
    const digest = await crypto.subtle.digest("SHA-1", new TextEncoder().encode(password));
    if (password !== input.value) return; // A later check has the newer text.
    if (table.has(new Uint8Array(digest).toHex())) show("leaked", "This password has leaked. Do not use it.");
    else show("unlisted", "This password is not in the list. That alone does not make it strong.");
}

async function start() {
    if (!isSecureContext) throw new Error("the page must come from HTTPS or localhost");
    const table = await Table.from(await fetch("passwords.kl"));
    // A table of text, or of other digests, would let leaked passwords pass.
    if (table.info.keyColumns[0].type !== "hex:40")
        throw new Error("passwords.kl must be built from SHA-1 digests, with --key-type hex:40");
    input.addEventListener("input", () => check(table).catch(showFailure));
    await check(table);
    input.disabled = false;
    input.focus();
}

start().catch(showFailure);
