// Shows what a node has to say about its result, such as a subject that ran over the reach.
import { app } from "../../scripts/app.js";
import { api } from "../../scripts/api.js";

app.registerExtension({
  name: "SceneMate.notes",
  setup() {
    api.addEventListener("executed", ({ detail }) => {
      for (const note of detail.output?.scenemate_notes ?? []) {
        app.extensionManager.toast.add({ severity: "warn", summary: "SceneMate", detail: note, life: 12000 });
      }
    });
  },
});
