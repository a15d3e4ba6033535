class Bridge {}
