// Resolves with the milliseconds from the next Enter to the frame after the page's last change.
() => {
  const app = document.querySelector("[data-testid=stApp]");
  const main = document.querySelector("[data-testid=stMain]");
  const answer = () => [...main.querySelectorAll("h3")].map((h) => h.textContent).join();
  const before = answer();
  let pressed, painted, quiet;

  window.repainted = new Promise((resolve, reject) => {
    const finish = () => {
      if (app.dataset.testScriptState !== "notRunning" || answer() === before) {
        quiet = setTimeout(finish, 100);
        return;
      }
      observer.disconnect();
      resolve(painted - pressed);
    };
    const observer = new MutationObserver(() => {
      requestAnimationFrame(() => setTimeout(() => (painted = performance.now())));
      clearTimeout(quiet);
      quiet = setTimeout(finish, 400);
    });
    const start = (event) => {
      if (event.key !== "Enter") return;
      pressed = performance.now();
      document.removeEventListener("keydown", start, true);
      observer.observe(main, { subtree: true, childList: true, characterData: true });
    };
    document.addEventListener("keydown", start, true);
    setTimeout(() => reject(new Error("The page's answer did not change.")), 60000);
  });
}
