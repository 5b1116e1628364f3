// Opens the sheet of the student who types their name. handout.py says how the sheets are locked.
// `startSheet` comes from autograd/views/sheets/formats/boxes.js, which is in the same page.

const handout = JSON.parse(document.getElementById("handout").textContent);
const form = document.getElementById("who");
const nameField = document.getElementById("name");
const idField = document.getElementById("id");
const message = form.querySelector("[role=status]");
const place = `buthow handout ${handout.salt}`;

// Accents, invisible characters and apostrophes, which a name matches with or without.
const UNSPOKEN = /[\u0300-\u036f]|[\u00ad\u200b-\u200f\u2060\ufeff'’‘ʼ`]/g;
const PLAIN_LETTERS = { ø: "o", ł: "l", đ: "d", ð: "d", æ: "ae", œ: "oe", þ: "th", ς: "σ" };

// By way of capitals, ß becomes ss, as in Python's casefold.
const foldCase = (text) => text.toLowerCase().toUpperCase().toLowerCase();

// The same as name_key in autograd/classes/roster.py.
function nameKey(name) {
  const bare = foldCase(name).normalize("NFKD").replace(UNSPOKEN, "");
  const plain = [...foldCase(bare)].map((letter) => PLAIN_LETTERS[letter] ?? letter).join("");
  return (plain.match(/[\p{L}\p{M}\p{N}]+/gu) ?? []).sort().join(" ");
}

// What this student's sheet may be locked with, as in `passwords` in handout.py: a name with an id, a name
// alone, or the exact spelling, which tells apart namesakes who have no id.
function passwords(name, id) {
  const spelling = name.normalize("NFC").trim().split(/\s+/).join(" ").toLowerCase();
  return [`${nameKey(name)}\n${nameKey(id)}`, nameKey(name), `\n\n${spelling}`];
}

// The same as _stretch in handout.py.
async function stretch(text, length) {
  const bytes = [];
  for (let k = 0; bytes.length < length; k++) {
    const digest = await crypto.subtle.digest("SHA-256", new TextEncoder().encode(`${k} ${text}`));
    bytes.push(...new Uint8Array(digest));
  }
  return bytes.slice(0, length);
}

// Return the HTML that this password opens, or null if there is none. A name that students share opens "".
async function unlock(password) {
  const labelBytes = await stretch(`label ${handout.salt} ${password}`, 12);
  const label = btoa(String.fromCharCode(...labelBytes));
  if (!(label in handout.sheets)) return null;
  const locked = Uint8Array.from(atob(handout.sheets[label]), (letter) => letter.charCodeAt(0));
  const pad = await stretch(`pad ${handout.salt} ${password}`, locked.length);
  const packed = new Blob([locked.map((byte, k) => byte ^ pad[k])]);
  return new Response(packed.stream().pipeThrough(new DecompressionStream("deflate"))).text();
}

async function openSheet() {
  const name = handout.numbered ? String(Number(nameField.value)) : nameField.value;
  let html = null;
  for (const password of passwords(name, idField.value)) html ??= await unlock(password);

  const holder = document.getElementById("sheet");
  holder.innerHTML = html ?? "";
  const needsId = html === "" || (html !== null && idField.value !== "");
  idField.parentElement.hidden = !needsId;
  if (html) {
    message.textContent = "";
    startSheet(holder.firstElementChild);
  } else if (html === "") {
    message.textContent =
      "More than one student has this name. Add your ID or email address, as your course has it.";
    idField.focus();
  } else if (handout.numbered) {
    message.textContent = "No sheet has this number. Type the one that your teacher gave you.";
  } else {
    message.textContent =
      "No sheet has this name. Type your whole name as your course has it, or ask your teacher.";
  }
}

form.addEventListener("submit", (event) => {
  event.preventDefault();
  openSheet().catch(() => {
    message.textContent =
      "The sheet cannot be opened here. Download this file, and open it in an up-to-date browser.";
  });
  try {
    sessionStorage.setItem(place, JSON.stringify([nameField.value, idField.value]));
  } catch {
    // With no storage, the student types their name again after a reload. The sheet warns of that.
  }
});

// The name is kept for this tab alone: a reload opens the sheet again, and the next student's tab does not.
try {
  const kept = JSON.parse(sessionStorage.getItem(place));
  if (kept) {
    [nameField.value, idField.value] = kept;
    form.requestSubmit();
  }
} catch {
  // There is no storage, as above.
}
