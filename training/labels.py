"""Makes the words that the overview labels its groups with, and their embeddings.

    python -m training.labels

The lists are model-written. It takes about half a minute on one core.
"""

from importlib.resources import files

import numpy as np

from inkling_overview.vocabulary import FILE, prompt
from inkling_runtime.wiring import Runtime, Settings
from inkling_vision import vectors

SUBJECTS = """
portrait, selfie, group photo, family, couple, baby, children, woman, man, old people, crowd, people, faces,
friends, students, workers, soldiers, police, musicians, dancers, athletes, traditional dress, tribal people,
costume, fashion, hands, feet, wedding, birthday, party, christmas, graduation, funeral, parade, festival,
concert, theatre, meeting, protest, ceremony, fireworks, picnic, camping, hiking, shopping, cooking, playing,
reading,

football, basketball, baseball, tennis, golf, hockey, rugby, cricket, volleyball, running, cycling, swimming,
diving, surfing, sailing, rowing, kayaking, fishing, skiing, snowboarding, skateboarding, climbing, horse
riding, motor racing, martial arts, gymnastics, gym, playground, fairground, stadium, swimming pool, racket,
ball,

landscape, mountains, snowy mountains, hills, valley, canyon, cliffs, rocks, cave, volcano, desert, glacier,
snow, ice, forest, jungle, trees, palm trees, meadow, fields, farm, vineyard, garden, park, path, lake, river,
waterfall, sea, waves, beach, coast, island, coral reef, underwater, sky, clouds, sunset, rainbow, storm, fog,
night sky, moon, outer space, autumn leaves, fire, water, aerial view,

city, skyline, street, alley, city at night, town, village, square, market, buildings, architecture,
skyscraper, house, cottage, hut, barn, castle, palace, church, temple, mosque, tower, lighthouse, windmill,
ruins, pyramid, monument, statue, fountain, cemetery, bridge, road, railway, station, airport, harbour, canal,
factory, construction site, shop, restaurant, museum, library, school, hospital, door, window, stairs, roofs,
wall, columns, fence, bench, tent, graffiti, sign, flag,

interior, living room, bedroom, kitchen, bathroom, office, classroom, workshop, laboratory, chair, sofa,
table, bed, shelves, lamp, candle, mirror, clock, carpet, fan, vase, pottery, bowl, cup, glass, bottle, jar,
can, teapot, cutlery, knife, pan, box, basket, bag, suitcase, umbrella, book, pen, scissors, key, tools,
hammer, saw, axe, machine, electronics, computer, phone, camera, television, kitchen appliance, medicine,
cosmetics, packaging, toy, toy car, doll, teddy bear, figurine, rubber duck, wooden blocks, board game,
balloons, bell, coins, banknotes, stamps, jewellery, watch, glasses, hat, shoes, clothes, dress, fabric, mask,
gun, sword, cannon, armour, guitar, piano, violin, harp, drums, brass instrument,

car, vintage car, truck, bus, tram, train, motorcycle, bicycle, tractor, tank, carriage, wheelchair, boat,
sailing boat, ship, aeroplane, helicopter, hot-air balloon, airship, rocket, astronaut,

dog, cat, horse, donkey, cow, sheep, goat, pig, rabbit, mouse, squirrel, hedgehog, bat, deer, antelope, fox,
wolf, bear, panda, raccoon, lion, tiger, leopard, elephant, giraffe, zebra, rhinoceros, hippopotamus, camel,
llama, kangaroo, monkey, ape, seal, dolphin, whale, shark, fish, ray, jellyfish, starfish, octopus, crab,
lobster, shells, snail, turtle, frog, lizard, snake, crocodile, dinosaur, bird, songbird, eagle, owl, parrot,
duck, swan, chicken, seagull, wading bird, flamingo, penguin, insect, butterfly, bee, beetle, ant, dragonfly,
spider, scorpion, wildlife, zoo, aquarium, fossil, skeleton,

flowers, roses, sunflowers, tulips, blossom, bouquet, leaves, grass, plants, houseplant, cactus, mushrooms,
food, meal, breakfast, salad, soup, meat, seafood, sushi, pasta, pizza, burger, sandwich, hot dog, bread,
pastry, cheese, cake, dessert, ice cream, sweets, fruit, apples, bananas, oranges, pears, berries, pineapple,
vegetables, coffee, wine, beer, drinks,

painting, abstract art, drawing, sketch, engraving, illustration, cartoon, anime, comic, sculpture, carving,
mosaic, stained glass, poster, advertisement, logo, icon, silhouette, shapes, pattern, texture, wood, bricks,
map, floor plan, diagram, chart, table of figures, screenshot, video game, meme, slide, whiteboard, document,
receipt, handwriting, manuscript, newspaper, book cover, postcard, ticket, sheet music, qr code, old
photograph, x-ray, microscope image, satellite image
"""
QUALITIES = """
red, orange, yellow, green, blue, purple, pink, brown, black, white, grey, colourful, black and white, dark,
bright, close-up, from afar, from above, from the side, from the front, indoors, outdoors, at night, in
winter, blurred
"""


def main() -> None:
    subjects, qualities = ([" ".join(word.split()) for word in text.split(",")] for text in (SUBJECTS, QUALITIES))
    words = subjects + qualities
    with Runtime(Settings()) as runtime:
        if reason := runtime.resources.fetch_model():
            raise SystemExit(reason)
        encoder = runtime.resources.encoder()
        codes, _ = vectors.quantise(np.array([encoder.text(prompt(word)) for word in words]))
    path = str(files("inkling_overview") / FILE)
    np.savez_compressed(path, allow_pickle=False, words=words, codes=codes, subjects=len(subjects))


if __name__ == "__main__":
    main()
