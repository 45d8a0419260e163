// Draws the page, and again when its language changes.

function show() {
  document.documentElement.lang = language;
  document.title = `Toolrail · ${words.replay} · ${data.policy}`;
  for (const node of document.querySelectorAll("[data-word]")) node.textContent = words[node.dataset.word];
  showSummary();
  showControls();
  showRecords();
}

byId("language").addEventListener("click", () => {
  language = language === "en" ? "zh-Hant" : "en";
  words = WORDS[language];
  show();
});
show();
