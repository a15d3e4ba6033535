#!/bin/sh -eu
git clone --branch "${REVISION}" https://git.example.org/shop.git .
