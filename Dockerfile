# Any image with Node 20.20 or later and npm will do.
ARG BASE_IMAGE=node:24-slim

FROM ${BASE_IMAGE} AS build
WORKDIR /build
COPY package.json package-lock.json ./
RUN npm ci --include=dev --ignore-scripts --no-audit --no-fund
COPY . .
RUN npm run build

# The operator is bundled, so the image needs no node_modules.
FROM ${BASE_IMAGE}
COPY --from=build /build/package.json /app/
COPY --from=build /build/dist /app/dist
COPY crds /app/crds
COPY manifests /app/manifests
# A number, so that the kubelet can check runAsNonRoot.
USER 65532:65532
EXPOSE 8080
# Under a memory limit V8 picks a young generation so small that collecting it takes a seventh of the CPU.
ENTRYPOINT ["node", "--max-semi-space-size=16", "/app/dist/projectrun.js"]
CMD ["operator"]
