from fourgot.service import Service


async def main(service: Service) -> None:
    await service.serve()
