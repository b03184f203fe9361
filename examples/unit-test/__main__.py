from shop import make_shop

make_shop(workers=2).export()
