// Draws the page, and again when its language changes.

function show() {
  document.documentElement.lang = language;
  document.title = ["Toolrail", words[page.kind], data.policy].filter(Boolean).join(" · ");
  byId("kind").textContent = words[page.kind];
  for (const node of document.querySelectorAll("[data-word]")) node.textContent = words[node.dataset.word];
  page.showSummary();
  showList();
}

byId("language").addEventListener("click", () => {
  const open = [...byId("list").children].map((row) => row.open);
  language = language === "en" ? "zh-Hant" : "en";
  words = WORDS[language];
  show();
  open.forEach((isOpen, index) => (byId("list").children[index].open = isOpen));
});
show();
