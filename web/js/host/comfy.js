// The frontend's two public objects. Only this file knows how deep it is served.
export { app } from "../../../scripts/app.js";
export { api } from "../../../scripts/api.js";
