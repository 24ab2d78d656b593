// Which pictures are still in the library.
import { LIMITS, send } from "./api.js";

const splitIntoBatches = (items, size) =>
  Array.from({ length: Math.ceil(items.length / size) }, (_, index) => items.slice(index * size, (index + 1) * size));

/** One request if all of `ids` are present, which is the usual case. */
async function findMissingInBatch(ids, collection) {
  const request = { collection, stages: [{ mode: "filter", pictures: ids }] };
  const { total } = await send("POST", "search?limit=0", request);
  if (total === ids.length) return [];
  const missingIds = new Set(ids);
  for (let offset = 0; offset < total; offset += LIMITS.hitsPerPage) {
    const { hits } = await send("POST", `search?offset=${offset}&limit=${LIMITS.hitsPerPage}`, request);
    for (const { id } of hits) missingIds.delete(id);
  }
  return [...missingIds];
}

/** Returns those of the distinct `ids` that are in none of `collections`. */
export async function findMissingIds(ids, collections) {
  let missingIds = ids;
  for (const collectionBatch of splitIntoBatches(collections, LIMITS.collections)) {
    const results = [];
    for (const batch of splitIntoBatches(missingIds, LIMITS.picturesPerStage)) {
      results.push(await findMissingInBatch(batch, collectionBatch));
    }
    missingIds = results.flat();
  }
  return missingIds;
}
