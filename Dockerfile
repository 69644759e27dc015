FROM python:3.14-slim

# Reads scans and pictures of text.
RUN apt-get update \
    && apt-get install --yes --no-install-recommends \
        tesseract-ocr tesseract-ocr-deu tesseract-ocr-fra tesseract-ocr-spa \
    && rm -rf /var/lib/apt/lists/*

COPY pyproject.toml constraints.txt README.md /source/
COPY shared /source/shared
COPY services /source/services
COPY cli /source/cli
RUN pip install --no-cache-dir --constraint /source/constraints.txt "/source[wasm]" \
    && useradd --system --uid 4607 --create-home fourgot \
    && install -d -o fourgot /data /data/state /home/fourgot/.cache

USER 4607
ENV FOURGOT_DATA=/data
EXPOSE 8080
ENTRYPOINT ["4got"]
CMD ["serve", "--host", "0.0.0.0"]
