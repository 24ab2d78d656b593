// A small square that shows one part of an indexed picture.
import { thumbnail } from "./stages.js";

export const clip = (id, box) => thumbnail({ mode: "example", image: { id }, box });
