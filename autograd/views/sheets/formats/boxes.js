// Makes a sheet's boxes work: they keep what is typed, and are saved as the file that answer_file.py reads.

function startSheet(sheet) {
  const boxes = [...sheet.querySelectorAll("[data-blank]")];
  const nameBox = sheet.querySelector(".byline input"); // Only a sheet with no printed name has one.
  const status = sheet.querySelector(".hand-in [role=status]");
  const place = `buthow answers ${sheet.dataset.sheet}`;

  const student = () => (nameBox ? nameBox.value.trim() : sheet.dataset.student);
  const answers = () => Object.fromEntries(boxes.map((box) => [box.dataset.blank, box.value]));

  function progress() {
    const filled = boxes.filter((box) => box.value.trim()).length;
    return `${filled} of ${boxes.length} answered.`;
  }

  // A browser may refuse storage, as in a private window or a platform's preview.
  function withStorage(action) {
    try {
      action();
      status.textContent = `${progress()} This browser keeps what you type.`;
    } catch {
      status.textContent = `${progress()} This browser cannot keep what you type, so save before you leave.`;
    }
  }

  function keep() {
    localStorage.setItem(place, student());
    localStorage.setItem(`${place} ${student()}`, JSON.stringify(answers()));
  }

  // A name with nothing kept leaves the boxes alone, so that correcting one's name loses no work.
  function restore() {
    const kept = JSON.parse(localStorage.getItem(`${place} ${student()}`));
    if (!kept) return;
    for (const box of boxes) box.value = kept[box.dataset.blank] ?? "";
  }

  function save() {
    if (!student()) {
      status.textContent = "Type your name at the top, and then save.";
      nameBox.focus();
      return;
    }
    const content = {
      format: "buthow answer file",
      version: 1,
      sheet: sheet.dataset.sheet,
      title: sheet.querySelector(".title").textContent,
      student: student(),
      saved: new Date().toISOString(),
      answers: answers(),
    };
    const words =
      student()
        .slice(0, 48)
        .match(/[\p{L}\p{M}\p{N}]+/gu) ?? [];
    const link = document.createElement("a");
    link.download = `${["answers", ...words].join("-")}.json`;
    link.href = URL.createObjectURL(
      new Blob([JSON.stringify(content, null, 1)], { type: "application/json" }),
    );
    link.click();
    status.textContent = `${progress()} Hand in ${link.download}, from your downloads.`;
  }

  withStorage(() => {
    if (nameBox) nameBox.value = localStorage.getItem(place) ?? "";
    restore();
  });
  for (const box of boxes) box.addEventListener("input", () => withStorage(keep));
  nameBox?.addEventListener("change", () => {
    withStorage(restore);
    withStorage(keep);
  });
  // Follow the same sheet in another tab, or typing here would undo what was typed there.
  window.onstorage = () => withStorage(restore);
  sheet.querySelector(".hand-in button").addEventListener("click", save);
}

document.querySelectorAll("[data-sheet]").forEach(startSheet);
